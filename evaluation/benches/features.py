"""What `interfaces.py` times, in order: a row may rely on what the rows above it stored.

Each row is run several times, and each run has its own `$folder` of files, and its own generated chart, whose record number is
`$number` and whose id is `$own`. `$patient` is the first run's chart, which a server therefore finds warm.
"""

from typing import NamedTuple


class Feature(NamedTuple):
    name: str
    command: str = ""
    request: str = ""
    """A method, a path, and either JSON or `@` and a file. The method `MLLP` sends the file there."""
    keeps: str = ""
    """The name by which later rows know the first id in the reply."""


def question(name: str, text: str, keeps: str = "") -> Feature:
    return Feature(name, f"ask --json -p $patient '{text}'", f'POST {CHART}/ask {{"question": "{text}"}}', keeps)


def ingest(name: str, file: str) -> Feature:
    return Feature(f"Ingest {name}", f"ingest $folder/{file}", f"POST /v1/ingest @{file}")


CHART, OWN = "/v1/patients/$patient", "/v1/patients/$own"
PLAN = '{"query": {"field": "value", "select": {"topic": "result", "names": ["creatinine"], "pick": [{"from": "last"}]}}}'
FEATURES = [
    ingest("a FHIR chart", "charts-0000.ndjson"),
    Feature("Find a patient", "patients --json $number", 'POST /v1/patients/search {"identifier": "$number"}', "own"),
    ingest("HL7 messages", "results.hl7"),
    Feature("Find a patient by name", "patients --json Tam H$run", 'POST /v1/patients/search {"name": "Tam H$run"}', "other"),
    ingest("a C-CDA document", "results.xml"),
    ingest("a CSV table", "results.csv"),
    Feature("Ingest a note", "ingest --patient $other $folder/note.txt", "POST /v1/ingest?patient=$other @note.txt"),
    Feature("Ingest a panel over MLLP", request="MLLP - @panel.hl7"),
    question("A typed question", "What was the last creatinine?", "record"),
    question("A summary", "Summarise this patient"),
    question("A drug check", "Can I start clarithromycin?"),
    question("A narrative question", "What happened during the last admission?"),
    question("A question that is not understood", "Is the garden too much for her?"),
    Feature("Run a typed plan", f"query -p $patient '{PLAN}'", f'POST {CHART}/query {{"plan": {PLAN}}}'),
    Feature("Recall", "recall -p $patient trouble sleeping", f'POST {CHART}/recall {{"query": "trouble sleeping"}}'),
    Feature(
        "Recall, reranked",
        "recall --rerank -p $patient trouble sleeping",
        f'POST {CHART}/recall {{"query": "trouble sleeping", "rerank": true}}',
    ),
    Feature("Show a source", "source -p $patient $record", f"GET {CHART}/records/$record"),
    Feature("Profile", "profile -p $patient", f"GET {CHART}/profile"),
    Feature("Overview", request=f"GET {CHART}/overview"),
    Feature("Timeline", request=f"GET {CHART}/timeline"),
    Feature("Results over time", request=f"POST {CHART}/results {{}}"),
    Feature(
        "Chat",
        "chat -p $patient 'She has started $pastime. Last potassium?'",
        f'POST {CHART}/chat {{"message": "She has started $pastime. Last potassium?"}}',
    ),
    Feature("Remember", "remember -p $patient Her son likes $pastime.", f'POST {CHART}/memories {{"text": "Her son likes $pastime."}}'),
    Feature("List what was told", "facts -p $patient", f"GET {CHART}/facts"),
    Feature("Set an instruction", "instructions set never order $drug", 'POST /v1/instructions {"text": "never order $drug"}'),
    Feature("Propose an order", "order propose --json -p $patient $test", f'POST {CHART}/orders {{"text": "$test"}}', "order"),
    Feature(
        "Confirm an order",
        "order confirm -p $patient $order --reason due",
        f'POST {CHART}/orders/$order/confirm {{"reason": "due"}}',
    ),
    Feature(
        "Flag an answer",
        "feedback flag -p $patient --question 'Last $test?' --answer None",
        f'POST {CHART}/feedback {{"question": "Last $test?", "answer": "None"}}',
    ),
    Feature("De-identify a note", "deidentify $folder/note.txt", 'POST /v1/deidentify {"text": $note}'),
    Feature("Code a note", "code $folder/note.txt", 'POST /v1/code {"text": $note}'),
    Feature("Search the ontology", "ontology search heart failure", 'POST /v1/ontology/search {"text": "heart failure"}'),
    Feature("A cohort of everyone", "cohort run 'Last creatinine?'", 'POST /v1/jobs {"question": "Last creatinine?"}'),
    Feature("Export a patient", "export patient $patient", f"GET {CHART}/export"),
    Feature(
        "Export for research, with notes",
        "export research --method safe-harbor --recipient University --purpose study --notes",
        'POST /v1/exports/research {"method": "safe_harbor", "recipient": "University", "purpose": "study", "notes": true}',
    ),
    Feature("List disclosures", "disclosures list -p $patient", f"GET {CHART}/disclosures"),
    Feature("Break the glass", "break-glass -p $own --reason emergency", f'POST {OWN}/break-glass {{"reason": "emergency"}}'),
    Feature("Search the audit log", "audit export -p $patient", "GET /v1/audit/events?patient=$patient"),
    Feature("Export the audit log", "audit export", "GET /v1/audit"),
    Feature("Verify the audit log", "audit verify", "POST /v1/audit/verify {}"),
    Feature("Rotate the tenant's key", "keys rotate tenant", 'POST /v1/keys/rotate {"key": "tenant"}'),
    Feature("Reprocess a chart", "reprocess -p $patient", 'POST /v1/reprocess {"patient": "$patient"}'),
    Feature("Reindex", "reindex"),
    Feature("Verify the store", "verify"),
    Feature("Back up", "backup $folder/backup"),
    Feature("Restore", "restore $folder/backup --data $folder/restored"),
    Feature("Merge", "merge $own --into $other", f'POST {OWN}/merge {{"into": "$other"}}'),
    Feature("Unmerge", "unmerge $own", f"POST {OWN}/unmerge"),
    Feature("Forget a topic", "forget -p $own --topic creatinine", f'POST {OWN}/forget {{"topic": "creatinine"}}'),
    Feature("Erase a patient", "erase patient --yes $own", f"DELETE {OWN}"),
]
# One set for each run, so that no write is passed over as a repeat.
WORDS = [
    {"pastime": "swimming", "test": "CBC", "drug": "ciprofloxacin"},
    {"pastime": "cycling", "test": "TSH", "drug": "codeine"},
    {"pastime": "painting", "test": "ferritin", "drug": "tramadol"},
    {"pastime": "rowing", "test": "magnesium", "drug": "diazepam"},
]
