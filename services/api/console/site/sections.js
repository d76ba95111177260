// The console's pages, and the roles that each is offered to. The server decides what a role may do.
// Only the first page comes with the console: waiting for all their scripts would double the time until it shows.

import { searchPage } from './care/search.js';

/**
 * @typedef {(...steps: string[]) => Node} Show
 * @typedef {{path: string, title: string, roles: Role[], load: () => Promise<Show>, isUnlisted?: boolean}} Page
 * @typedef {{title: string, pages: Page[]}} Section
 */

/** @type {Section[]} */
export const SECTIONS = [
  {
    title: 'Patients',
    pages: [
      { path: 'patients', title: 'Find a patient', roles: ['clinician'], load: async () => searchPage },
      {
        path: 'chart',
        title: 'Chart',
        roles: ['clinician'],
        load: async () => (await import('./care/chart.js')).chartPage,
        isUnlisted: true,
      },
    ],
  },
  {
    title: 'Research',
    pages: [
      {
        path: 'cohorts',
        title: 'Cohorts',
        roles: ['researcher'],
        load: async () => (await import('./research/cohorts.js')).cohortsPage,
      },
    ],
  },
  {
    title: 'Evaluation',
    pages: [
      {
        path: 'runs',
        title: 'Runs',
        roles: ['researcher', 'admin'],
        load: async () => (await import('./evaluation/runs.js')).runsPage,
      },
      {
        path: 'compare',
        title: 'Compare',
        roles: ['researcher', 'admin'],
        load: async () => (await import('./evaluation/compare.js')).comparePage,
      },
      {
        path: 'review',
        title: 'Review queue',
        roles: ['clinician'],
        load: async () => (await import('./evaluation/review.js')).reviewPage,
      },
      {
        path: 'adapters',
        title: 'Adapters',
        roles: ['researcher', 'admin'],
        load: async () => (await import('./evaluation/adapters.js')).adaptersPage,
      },
    ],
  },
  {
    title: 'Privacy',
    pages: [
      {
        path: 'audit',
        title: 'Audit log',
        roles: ['auditor'],
        load: async () => (await import('./privacy/audit.js')).auditPage,
      },
      {
        path: 'glass',
        title: 'Emergency access',
        roles: ['auditor'],
        load: async () => (await import('./privacy/glass.js')).glassPage,
      },
      {
        path: 'erasure',
        title: 'Erasure',
        roles: ['admin'],
        load: async () => (await import('./privacy/erasure.js')).erasurePage,
      },
    ],
  },
  {
    title: 'Integration',
    pages: [
      {
        path: 'upload',
        title: 'Upload',
        roles: ['ingest'],
        load: async () => (await import('./integration/upload.js')).uploadPage,
      },
      {
        path: 'pending',
        title: 'Pending records',
        roles: ['ingest', 'admin'],
        load: async () => (await import('./integration/pending.js')).pendingPage,
      },
      {
        path: 'reference',
        title: 'API reference',
        roles: ['ingest', 'researcher', 'admin'],
        load: async () => (await import('./integration/reference.js')).referencePage,
      },
    ],
  },
];
