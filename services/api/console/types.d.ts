// The shapes that the console's JSDoc names: its own, then what it reads of the API's replies.

type Child = Node | string | number | false | null | undefined | Child[];
/** A class, or attributes. A function under `onclick` is a listener. */
type Attributes = string | Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>;
type Tone = 'plain' | 'info' | 'good' | 'warning' | 'danger' | 'dark';
/** The open chart. `path` is the patient's in the API, and `changed` reads the chart again. */
type Chart = { path: string; overview: Overview; changed: () => Promise<void> };

type Role = 'clinician' | 'ingest' | 'researcher' | 'auditor' | 'admin';
type SignedIn = { token: string; tenant: string; subject: string; roles: Role[]; seconds: number };
type Job = {
  id: string;
  kind: string;
  state: 'queued' | 'running' | 'succeeded' | 'failed' | 'cancelled';
  done: number;
  total: number;
  submitted: string;
  question?: string;
  cohort?: string;
  error?: string;
  report?: { state?: string } | null;
};

// Care

type Banner = {
  id: string;
  withheld: boolean;
  name: string | null;
  birth_date: string | null;
  sex: string | null;
  record_numbers: { value: string }[];
  deceased: boolean;
  last_feed: string | null;
};
type Citation = { memory: string; source: string };
type Alert = { kind: string; text: string };
type Flag = 'critical' | 'high' | 'low' | 'abnormal';
type Entry = {
  kind: string | null;
  label: string;
  detail: string;
  qualifiers: string[];
  remark: string;
  time: string | null;
  when: string;
  flag: Flag | null;
  citations: Citation[];
};
type Overview = Record<'allergies' | 'problems' | 'drugs' | 'abnormal', Entry[]> &
  Record<'no_known_allergy' | 'last_visit', Entry | null> & {
    patient: Banner;
    age: number | null;
    problems_without_status: number;
    alerts: Alert[];
    incomplete: boolean;
  };
type Line = { text: string; citations: Citation[] };
type Portrait = {
  biography: Line;
  profiles: { category: string; lines: Line[] }[];
  insights: (Line & { kind: string })[];
};
type Limits = Record<'low' | 'high', number | null>;
type Point = Record<'value' | 'diastolic' | 'low' | 'high', number | null> & {
  time: string;
  shown: string;
  is_bound: boolean;
  is_usual_range: boolean;
  diastolic_range: Limits | null;
  flag: Flag | null;
  citations: Citation[];
};
type Series = { test: string; label: string; unit: string; is_vital: boolean; total: number; points: Point[] };
type Memory = { id: string; text: string; label: string | null; sources: string[] };
type Source = Record<'title' | 'author' | 'time', string | null> & {
  memory: Memory;
  is_told: boolean;
  paragraphs: Record<'before' | 'marked' | 'after', string>[];
};
type Version = { feed: string; media_type: string; recorded: string; is_current: boolean; text: string };
type Remembered = {
  operation: 'create' | 'update' | 'reinforce' | 'delete';
  reason: string;
  text?: string;
  before?: string;
};
type ToldFact = { id: string; text: string; quote: string; told_by?: string; told_at: string };
type Order = Record<'id' | 'kind' | 'state' | 'changed' | 'proposed_by', string> & {
  what: { label: string };
  due?: string;
  reason?: string;
  outcome?: string;
  is_urgent: boolean;
  checks?: { steps: Record<'finding' | 'name' | 'text', string>[] };
};
type Evidence = Line & {
  number: number;
  time: string | null;
  score: number;
  bears: boolean;
  span: { start: number; end: number } | null;
};
type Reply = Line & {
  status: string;
  alerts: Alert[];
  understood?: string;
  generator?: string;
  conversation: string;
  remembered: Remembered[];
  orders?: Order[];
};

// Research

type CohortRow = { patient: string; status?: string; text?: string; values?: unknown[]; error?: string };
type Counts = {
  patients: number | null;
  others: number | null;
  groups: { status: string | null; values: unknown[]; patients: number }[];
  privacy?: { epsilon: number };
  definition: {
    cohort?: string;
    question?: string;
    considered?: number;
    as_of?: string;
    criteria: { text: string; understood?: string; codes: { code: string }[] }[];
  };
};

// Evaluation

type Figure = Record<'value' | 'low' | 'high' | 'n', number> & { name: string };
type Case = Record<'id' | 'kind' | 'question' | 'expected' | 'got' | 'why', string> & { passed: boolean };
type Run = Record<'id' | 'started' | 'label' | 'split' | 'setup', string> &
  Record<'seed' | 'charts' | 'seconds' | 'passed' | 'failed', number> & {
    suites: { suite: string; figures: Figure[]; cases?: Case[] }[];
    ablations: { setup: string; figures: Figure[] }[];
    sweeps: { threshold: string; default: number; points: { value: number; figures: Figure[] }[] }[];
  };
type CaseChange = { suite: string; change?: string; before?: Case; after: Case };
type Comparison = {
  figures: { suite: string; name: string; before: Figure; after: Figure }[];
  changes: CaseChange[];
  shared: number;
};
type Feedback = Record<'id' | 'patient' | 'question' | 'answer' | 'by' | 'at', string> & {
  comment?: string;
  correction?: string;
};
type Adapter = Record<'id' | 'kind' | 'state' | 'base' | 'created' | 'created_by', string> &
  Record<'seed' | 'step' | 'steps' | 'best_step' | 'seconds', number> & {
    lineage: Record<'examples' | 'generated_charts' | 'patients' | 'corrections' | 'written', number> & {
      written_by: string | null;
    };
    curve: { step: number; loss: number; validation: number | null }[];
    checks: { name: string; passed: boolean; value: number; limit: number; failures: string[] }[];
  };

// Privacy

type Checkpoint = { length: number; head: string; signature: string; time: string };
type AuditEvent = Record<'time' | 'user' | 'client' | 'action', string> &
  Record<'purpose' | 'refused' | 'patient' | 'concerning', string | null> & {
    event: number;
    records: number;
    has_answer: boolean;
  };
type StoredAnswer = Record<'subject' | 'time' | 'patient', string> & {
  evidence: string[];
  versions: string[];
  withheld: string | null;
  asked: unknown;
  shown: unknown;
};
type BrokenGlass = Record<'patient' | 'reason' | 'until', string | null> & {
  event: number;
  time: string;
  subject: string;
  review: { is_justified: boolean; by: string; time: string } | null;
};
type Receipt = { patients: string[]; records: number; erased_by: string; checkpoint: Checkpoint };

// Integration

type IngestReport = Record<'patients' | 'stored' | 'unchanged' | 'waiting', number> &
  Record<'held' | 'rejected' | 'unread', { source: string; reason: string }[]> & { skipped: Record<string, number> };
type PendingRecord = Record<'id' | 'state' | 'feed' | 'source' | 'reason' | 'arrived', string> & {
  person: string | null;
};
type Schema = {
  $ref?: string;
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  oneOf?: Schema[];
  allOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
};
type Contents = Record<string, { schema?: Schema }>;
type Operation = {
  summary?: string;
  description?: string;
  parameters?: { name: string; in: string; description?: string; schema: Schema }[];
  requestBody?: { content: Contents };
  responses: Record<string, { content?: Contents }>;
};
type OpenApi = { paths: Record<string, Record<string, Operation>>; components: { schemas: Record<string, Schema> } };
