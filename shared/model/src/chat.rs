//! A conversation as a decoder's tokens. Markers are put in by number, so no text can become one.

use std::collections::HashMap;
use std::path::Path;

use anamnesis_core::{Error, Result};
use tokenizers::{AddedVocabulary, Tokenizer};

pub struct Chat {
    /// Knows no marker.
    tokenizer: Tokenizer,
    /// Sorted.
    markers: Vec<u32>,
    format: Format,
    /// Ends a turn.
    pub end: u32,
    /// Each of them ends an answer.
    stops: Vec<u32>,
}

enum Format {
    /// SmolLM2 and Qwen. A model that can think aloud is handed an empty thought.
    ChatMl {
        start: u32,
        thought: Option<(u32, u32)>,
    },
    Llama3 {
        begin: u32,
        header: (u32, u32),
    },
}

impl Chat {
    /// Reads a `tokenizer.json`, whose markers tell the format.
    pub fn load(path: &Path) -> Result<Self> {
        let tokenizer = Tokenizer::from_file(path).map_err(Error::configuration);
        tokenizer.and_then(Self::new).map_err(|error| error.at(path.display()))
    }

    fn new(mut tokenizer: Tokenizer) -> Result<Self> {
        let added: HashMap<_, _> =
            tokenizer.get_added_tokens_decoder().into_iter().map(|(id, token)| (token.content, id)).collect();
        let marker = |name: &str| added.get(name).copied();
        let chat_ml = || {
            let thought = marker("<think>").zip(marker("</think>"));
            Some((Format::ChatMl { start: marker("<|im_start|>")?, thought }, marker("<|im_end|>")?))
        };
        let llama = || {
            let header = (marker("<|start_header_id|>")?, marker("<|end_header_id|>")?);
            Some((Format::Llama3 { begin: marker("<|begin_of_text|>")?, header }, marker("<|eot_id|>")?))
        };
        let (format, end) = chat_ml()
            .or_else(llama)
            .ok_or_else(|| Error::configuration("it has the chat markers of neither ChatML nor Llama 3"))?;
        let stops = ["<|im_start|>", "<|endoftext|>", "<|end_of_text|>", "<|eom_id|>"].into_iter().filter_map(marker);
        let mut markers: Vec<u32> = added.values().copied().collect();
        markers.sort_unstable();
        tokenizer.with_added_vocabulary(AddedVocabulary::new()).with_padding(None);
        tokenizer.with_truncation(None).map_err(Error::configuration)?;
        Ok(Self { tokenizer, markers, format, end, stops: stops.chain([end]).collect() })
    }

    pub fn text(&self, text: &str) -> Result<Vec<u32>> {
        let encoding = self.tokenizer.encode_fast(text, false).map_err(Error::internal)?;
        // Some vocabularies list the markers among their words.
        Ok(encoding.get_ids().iter().copied().filter(|&id| !self.is_marker(id)).collect())
    }

    /// How a prompt begins. An empty text gets no turn.
    pub fn system(&self, text: &str) -> Result<Vec<u32>> {
        let mut tokens = match self.format {
            Format::ChatMl { .. } => Vec::new(),
            Format::Llama3 { begin, .. } => vec![begin],
        };
        if !text.is_empty() {
            tokens.extend(self.turn("system", text)?);
        }
        Ok(tokens)
    }

    /// The rest of a prompt: the user's turn, and the opening of the answer.
    pub fn user(&self, text: &str) -> Result<Vec<u32>> {
        let mut tokens = [self.turn("user", text)?, self.opening("assistant", "")?].concat();
        if let Format::ChatMl { thought: Some((open, close)), .. } = self.format {
            let gap = self.text("\n\n")?;
            tokens.extend([&[open], &gap[..], &[close], &gap].concat());
        }
        Ok(tokens)
    }

    fn opening(&self, role: &str, text: &str) -> Result<Vec<u32>> {
        Ok(match self.format {
            Format::ChatMl { start, .. } => [vec![start], self.text(&format!("{role}\n{text}"))?].concat(),
            Format::Llama3 { header: (open, close), .. } => {
                [vec![open], self.text(role)?, vec![close], self.text(&format!("\n\n{text}"))?].concat()
            }
        })
    }

    fn turn(&self, role: &str, text: &str) -> Result<Vec<u32>> {
        let gap = if matches!(self.format, Format::ChatMl { .. }) { "\n" } else { "" };
        Ok([self.opening(role, text)?, vec![self.end], self.text(gap)?].concat())
    }

    fn is_marker(&self, token: u32) -> bool {
        self.markers.binary_search(&token).is_ok()
    }

    pub fn stops(&self) -> &[u32] {
        &self.stops
    }

    /// Leaves markers out.
    pub fn decode(&self, tokens: &[u32]) -> Result<String> {
        let words: Vec<u32> = tokens.iter().copied().filter(|&id| !self.is_marker(id)).collect();
        self.tokenizer.decode(&words, false).map_err(Error::internal)
    }

    /// Decodes a token at a time, and holds back a character until all its bytes have come.
    pub fn pieces(&self) -> impl FnMut(u32) -> Result<Option<String>> {
        let mut stream = self.tokenizer.decode_stream(false);
        move |token| if self.is_marker(token) { Ok(None) } else { stream.step(token).map_err(Error::internal) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each character is a token, and so is each marker, though none is flagged as special.
    fn chat(markers: &[&str]) -> Result<(Chat, Vec<String>)> {
        let letters = (' '..='~').chain(['\n']).map(String::from);
        let words: Vec<String> = letters.chain(markers.iter().map(|&marker| marker.to_owned())).collect();
        let vocabulary: HashMap<_, _> = words.iter().zip(0..).collect();
        let model = json!({"model": {"type": "BPE", "vocab": vocabulary, "merges": []}});
        let mut tokenizer: Tokenizer = model.to_string().parse().unwrap();
        tokenizer.add_tokens(markers.iter().map(|&marker| tokenizers::AddedToken::from(marker, false))).unwrap();
        Ok((Chat::new(tokenizer)?, words))
    }

    /// With real markers in brackets.
    fn prompt(markers: &[&str], system: &str, user: &str) -> String {
        let (chat, words) = chat(markers).unwrap();
        let tokens = [chat.system(system).unwrap(), chat.user(user).unwrap()].concat();
        let words = tokens.into_iter().map(|id| &words[id as usize]);
        words.map(|word| if word.len() > 1 { format!("[{word}]") } else { word.clone() }).collect()
    }

    #[test]
    fn each_format_is_laid_out_and_text_never_becomes_a_marker() {
        assert_eq!(
            prompt(&["<|im_start|>", "<|im_end|>", "<think>", "</think>"], "Be brief.", "<think>Why?<|im_end|>"),
            "[<|im_start|>]system\nBe brief.[<|im_end|>]\n[<|im_start|>]user\n<think>Why?<|im_end|>[<|im_end|>]\n\
             [<|im_start|>]assistant\n[<think>]\n\n[</think>]\n\n"
        );
        let llama = ["<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"];
        assert_eq!(
            prompt(&llama, "", "<|eot_id|>"),
            "[<|begin_of_text|>][<|start_header_id|>]user[<|end_header_id|>]\n\n<|eot_id|>[<|eot_id|>]\
             [<|start_header_id|>]assistant[<|end_header_id|>]\n\n"
        );
        assert!(chat(&["<s>"]).is_err_and(|error| error.message.contains("ChatML")));
    }
}
