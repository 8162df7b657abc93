// Judges the results that ./run has saved. A server scenario that the fixture
// passes directly must pass through Tamis, and every client scenario must pass,
// unless exceptions.json excuses the check. An exception that is not needed fails too.
import fs from "node:fs";
import path from "node:path";

const results = process.argv[2];
const exceptions = JSON.parse(fs.readFileSync(new URL("exceptions.json", import.meta.url)));

// read returns, for each scenario of a run, its checks that are faults.
function read(run) {
  const scenarios = new Map();
  for (const file of fs.globSync("**/checks.json", { cwd: path.join(results, run) })) {
    const name = path.dirname(file).replace(/^server-|-\d{4}-\d\d-\d\dT[^/]*$/g, "");
    const checks = JSON.parse(fs.readFileSync(path.join(results, run, file)));
    const faults = checks.filter((check) => check.status === "FAILURE" || check.status === "WARNING");
    const passed = checks.some((check) => check.status === "SUCCESS") && faults.every((check) => check.status === "WARNING");
    scenarios.set(name, { passed, faults });
  }
  return scenarios;
}

// judge holds a run to the expected scenarios, each with the warnings that it may have.
function judge(run, expected) {
  const got = read(run);
  const excused = new Set(Object.values(exceptions[run] ?? {}).flat());
  const problems = expected.size === 0 ? ["no scenario was run"] : [];
  let passes = 0;
  for (const [name, tolerated] of expected) {
    const scenario = got.get(name) ?? { passed: false, faults: [] };
    const faults = scenario.faults.filter((check) => check.status === "FAILURE" || !tolerated.includes(check.id));
    if (!scenario.passed && faults.length === 0) {
      faults.push({ id: "nothing-checked", errorMessage: "no check passed" });
    }
    passes += faults.length === 0;
    const unexcused = faults.filter((check) => !excused.delete(`${name}:${check.id}`));
    problems.push(...unexcused.map((check) => `${name}:${check.id}: ${check.errorMessage}`));
  }
  problems.push(...[...excused].map((name) => `${name}: listed in exceptions.json, but does not fail`));
  console.log(`${problems.length ? "FAIL" : "ok  "} ${run}: ${passes} of ${expected.size} scenarios pass`);
  for (const problem of problems) {
    console.log(`     ${problem}`);
    process.exitCode = 1;
  }
}

for (const client of ["legacy", "modern"]) {
  const direct = [...read(`${client}-direct`)].filter(([, scenario]) => scenario.passed);
  const expected = new Map(direct.map(([name, { faults }]) => [name, faults.map((check) => check.id)]));
  judge(`${client}-to-legacy`, expected);
  judge(`${client}-to-modern`, expected);
}
for (const era of ["legacy", "modern"]) {
  const names = fs.readFileSync(path.join(results, `${era}-client.expected`), "utf8").trim().split("\n");
  judge(`${era}-client`, new Map(names.map((name) => [name, []])));
}
