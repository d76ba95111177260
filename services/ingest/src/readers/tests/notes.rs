use super::*;

pub const RTF: &str = r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}}{\*\generator x}No fever\par Caf\'e9 \u8805?3 {\strike wrong}cups\cell\{ok\}}";

pub fn options() -> Options {
    Options { patient: Some(Reference::Id("Patient/p".into())), date: "2024-03".parse().ok(), ..Options::default() }
}

fn text(name: &str, bytes: impl AsRef<[u8]>) -> Result<String> {
    try_read(name, &bytes, &options())?;
    Ok(read_with(name, bytes, &options()).notes()[0].text.clone())
}

/// One page, which may draw the form `/X`. `parent` is written into the root of the page tree.
pub fn pdf(page: &str, form: &str, parent: &str) -> String {
    let stream =
        |entries: &str, content: &str| format!("<<{entries}/Length {}>>\nstream\n{content}\nendstream", content.len());
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        format!("<</Type/Pages/Kids[3 0 R]/Count 1/MediaBox[0 0 600 800]{parent}>>"),
        "<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F 5 0 R>>/XObject<</X 6 0 R>>>>>>".into(),
        stream("", page),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>".into(),
        stream("/Subtype/Form", form),
    ];
    let (mut file, mut index) = ("%PDF-1.4\n".to_owned(), "xref\n0 7\n0000000000 65535 f \n".to_owned());
    for (at, object) in objects.iter().enumerate() {
        index += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{} 0 obj\n{object}\nendobj\n", at + 1);
    }
    format!("{file}{index}trailer\n<</Size 7/Root 1 0 R>>\nstartxref\n{}\n%%EOF", file.len())
}

pub const WRITING: &str = "BT /F 12 Tf 50 700 Td (No fever.) Tj ET";

#[test]
fn each_format_gives_its_words_and_its_breaks() {
    assert_eq!(text("n.txt", "\u{feff}One\r\nTwo\r\n").unwrap(), "One\nTwo");
    assert_eq!(
        text("n.html", "<style>p{}</style><p>No&nbsp;fever</p><p>K &lt; <b>3</b></p><script>x</script>").unwrap(),
        "No fever\n\nK < 3"
    );
    assert_eq!(text("n.rtf", RTF).unwrap(), "No fever\nCafé ≥3 cups\t{ok}");
    assert_eq!(text("n.txt", r"{\rtf1 \{\\rtf}").unwrap(), r"{\rtf", "a note's text is not parsed a second time");
    assert_eq!(text("n.pdf", pdf("/X Do", WRITING, "")).unwrap(), "No fever.");
}

#[test]
fn a_note_needs_its_patient_and_some_text() {
    assert!(refusal("n.txt", "No fever").contains("--patient"));
    assert!(text("n.pdf", pdf("", "", "")).unwrap_err().message.contains("no text"));
    assert!(text("n.txt", b"caf\xe9").unwrap_err().message.contains("not UTF-8"));
}

#[test]
fn a_file_that_would_crash_its_library_is_refused() {
    for damaged in
        [pdf("/X Do", "/X Do", ""), pdf(WRITING, "", "/Parent 3 0 R"), pdf("BT /Absent 12 Tf (a) Tj ET", "", "")]
    {
        assert_eq!(text("n.pdf", damaged).unwrap_err().message, "n.pdf: the PDF is damaged or protected");
    }
    assert!(text("n.rtf", format!("{{\\rtf1{}", "{".repeat(100_000))).unwrap_err().message.contains("nested deeper"));
    for tag in ["<div>", "<b>", "<table><tr><td>", "<ul><li>", "<div/>"] {
        assert!(text("n.html", tag.repeat(100_000) + "x").unwrap_err().message.contains("nested deeper"), "{tag}");
    }
    assert!(text("n.html", "<p>x<br><li>y".repeat(2000)).is_ok());
}
