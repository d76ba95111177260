"""The files that `interfaces.py` sends, beside generated charts. Each run has a patient of its own in each format."""

from datetime import date, timedelta

TESTS = {"2160-0": "Creatinine", "2823-3": "Potassium", "2951-2": "Sodium", "2345-7": "Glucose", "3094-0": "Urea nitrogen"}


def days(scale: int) -> list[date]:
    """With five tests a day, the usual file has 150 results."""
    return [date(2020, 1, 1) + timedelta(days=count) for count in range(30 * scale)]


def message(patient: str, day: date, tests: dict[str, str]) -> str:
    results = (f"OBX|{n}|NM|{code}^{name}^LN||{n}|mmol/L|||||F\r" for n, (code, name) in enumerate(tests.items(), 1))
    return (
        f"MSH|^~\\&|LAB|EAST|MEM|EAST|{day:%Y%m%d}0900||ORU^R01|{patient}-{day}|P|2.5\rPID|1||{patient}^^^EAST^MR||{patient}^Tam\r"
        f"OBR|1||{patient}-{day}|P1^Panel^L|||{day:%Y%m%d}0800\r{''.join(results)}"
    )


def panel(run: int, scale: int) -> str:
    return message("Panel", days(scale)[run], {f"L{n}": f"Test {n}" for n in range(10 * scale)})


def hl7(run: int, scale: int) -> str:
    return "".join(message(f"H{run}", day, TESTS) for day in days(scale))


def ccda(run: int, scale: int) -> str:
    results = "".join(
        f'<component><observation><code code="{code}" codeSystem="2.16.840.1.113883.6.1" displayName="{name}"/>'
        '<value xsi:type="PQ" value="4" unit="mmol/L"/></observation></component>'
        for code, name in TESTS.items()
    )
    entries = (f'<entry><organizer><effectiveTime value="{day:%Y%m%d}"/>{results}</organizer></entry>' for day in days(scale))
    return (
        '<ClinicalDocument xmlns="urn:hl7-org:v3" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">'
        f'<id root="2.999.1" extension="{run}"/><effectiveTime value="20250301"/>'
        f'<recordTarget><patientRole><id root="2.999.2" extension="C{run}"/></patientRole></recordTarget>'
        f'<component><structuredBody><component><section><code code="30954-2"/>{"".join(entries)}</section></component>'
        "</structuredBody></component></ClinicalDocument>"
    )


def table(run: int, scale: int) -> str:
    """Later results of the patient whom `hl7` brings."""
    rows = (f"H{run},{day + timedelta(days=1000)},{name},4,mmol/L\n" for day in days(scale) for name in TESTS.values())
    return "patient,date,test,value,unit\n" + "".join(rows)


def note(run: int, scale: int) -> str:
    return "".join(
        f"Mr. Okonjo, {70 + run}, was seen on {day:%d %B %Y}. No chest pain. Takes metformin 500 mg twice daily.\n"
        for day in days(scale)
    )


FILES = {"panel.hl7": panel, "results.hl7": hl7, "results.xml": ccda, "results.csv": table, "note.txt": note}
