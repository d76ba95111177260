// The console's pages, and the roles that each is offered to. The server decides what a role may do.

import { chartPage } from './care/chart.js';
import { searchPage } from './care/search.js';
import { adaptersPage } from './evaluation/adapters.js';
import { comparePage } from './evaluation/compare.js';
import { reviewPage } from './evaluation/review.js';
import { runsPage } from './evaluation/runs.js';
import { pendingPage } from './integration/pending.js';
import { referencePage } from './integration/reference.js';
import { uploadPage } from './integration/upload.js';
import { auditPage } from './privacy/audit.js';
import { erasurePage } from './privacy/erasure.js';
import { glassPage } from './privacy/glass.js';
import { cohortsPage } from './research/cohorts.js';

/**
 * @typedef {{path: string, title: string, roles: Role[], show: (...steps: string[]) => Node, isUnlisted?: boolean}} Page
 * @typedef {{title: string, pages: Page[]}} Section
 */

/** @type {Section[]} */
export const SECTIONS = [
  {
    title: 'Patients',
    pages: [
      { path: 'patients', title: 'Find a patient', roles: ['clinician'], show: searchPage },
      { path: 'chart', title: 'Chart', roles: ['clinician'], show: chartPage, isUnlisted: true },
    ],
  },
  { title: 'Research', pages: [{ path: 'cohorts', title: 'Cohorts', roles: ['researcher'], show: cohortsPage }] },
  {
    title: 'Evaluation',
    pages: [
      { path: 'runs', title: 'Runs', roles: ['researcher', 'admin'], show: runsPage },
      { path: 'compare', title: 'Compare', roles: ['researcher', 'admin'], show: comparePage },
      { path: 'review', title: 'Review queue', roles: ['clinician'], show: reviewPage },
      { path: 'adapters', title: 'Adapters', roles: ['researcher', 'admin'], show: adaptersPage },
    ],
  },
  {
    title: 'Privacy',
    pages: [
      { path: 'audit', title: 'Audit log', roles: ['auditor'], show: auditPage },
      { path: 'glass', title: 'Emergency access', roles: ['auditor'], show: glassPage },
      { path: 'erasure', title: 'Erasure', roles: ['admin'], show: erasurePage },
    ],
  },
  {
    title: 'Integration',
    pages: [
      { path: 'upload', title: 'Upload', roles: ['ingest'], show: uploadPage },
      { path: 'pending', title: 'Pending records', roles: ['ingest', 'admin'], show: pendingPage },
      { path: 'reference', title: 'API reference', roles: ['ingest', 'researcher', 'admin'], show: referencePage },
    ],
  },
];
