// Adjusts vitest's configuration once it has been resolved. Of all that can be named on the command line,
// only a reporter is shown it. It is copied next to vitest-runner.mjs.

import { appendFileSync, readFileSync } from 'node:fs';

const request = JSON.parse(readFileSync(process.env.TRACEEVAL_RECORDING, 'utf8'));
const pathOf = (entry) => entry.moduleId ?? (Array.isArray(entry) ? entry[1] : entry);
const relative = (entry) => pathOf(entry).slice(request.root.length);

export default class Reporter {
  hasFiles = false;

  onInit(vitest) {
    const configs = new Set([vitest.config, ...(vitest.projects ?? []).map(({ config }) => config)]);
    for (const config of configs) {
      if (config.runner) throw new Error('The project has a vitest runner of its own; use --test-command.');
      Object.assign(config, { runner: process.env.TRACEEVAL_VITEST_RUNNER, bail: 0 });
      if (config.typecheck) config.typecheck.enabled = false;
    }
    const reporter = this;
    const repeats = [...configs].some(({ isolate }) => isolate === false) ? [0] : request.alone;
    vitest.config.sequence.sequencer = class extends vitest.config.sequence.sequencer {
      async sort(all) {
        reporter.hasFiles = all.length > 0;
        const files = await super.sort(all);
        if (request.alone.length === 0) return files.filter((file) => !request.done.includes(relative(file)));
        // Each run of a file has a worker of its own, so one vitest can isolate many tests.
        return repeats.flatMap(() => files.filter((file) => relative(file) === request.file));
      }
    };
  }

  onFinished(_, errors) {
    // An error outside any test may be the death of a worker, after which tests are left to run.
    const hasLostWorker = errors?.some((error) => /worker|channel closed/i.test(error?.message));
    if (this.hasFiles && !hasLostWorker) appendFileSync(request.events, '{"event":"done"}\n');
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(modules, errors);
  }
}
