<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="top fails" time="0.005566" classname="test" file="/home/ci/node-test/a.test.js" failure="x">
		<failure type="testCodeFailure" message="x">
[Error [ERR_TEST_FAILURE]: x] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: x
      at TestContext.&lt;anonymous> (/home/ci/node-test/a.test.js:2:33)
      at Test.runInAsyncScope (node:async_hooks:226:14)
      at Test.run (node:internal/test_runner/test:1402:25)
      at Test.start (node:internal/test_runner/test:1262:17)
      at startSubtestAfterBootstrap (node:internal/test_runner/harness:387:17)
}
		</failure>
	</testcase>
	<testsuite name="A" time="0.000552" disabled="0" errors="0" tests="1" failures="0" skipped="0" timestamp="2027-01-02T11:59:48.928Z" hostname="ci">
		<testcase name="works" time="0.000237" classname="A" file="/home/ci/node-test/a.test.js"/>
	</testsuite>
	<testsuite name="B" time="0.000361" disabled="0" errors="0" tests="1" failures="1" skipped="0" timestamp="2027-01-02T11:59:48.935Z" hostname="ci">
		<testcase name="works" time="0.000109" classname="B" file="/home/ci/node-test/a.test.js" failure="y">
			<failure type="testCodeFailure" message="y">
Error [ERR_TEST_FAILURE]: y
    at new Promise (&lt;anonymous>)
    at Array.map (&lt;anonymous>) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: y
      at TestContext.&lt;anonymous> (/home/ci/node-test/a.test.js:4:51)
      at Test.runInAsyncScope (node:async_hooks:226:14)
      at Test.run (node:internal/test_runner/test:1402:25)
      at Test.start (node:internal/test_runner/test:1262:17)
      at node:internal/test_runner/test:1903:71
      at node:internal/per_context/primordials:505:82
      at new Promise (&lt;anonymous>)
      at new SafePromise (node:internal/per_context/primordials:479:3)
      at node:internal/per_context/primordials:505:9
      at Array.map (&lt;anonymous>)
}
			</failure>
		</testcase>
	</testsuite>
	<testcase name="top ok" time="0.000084" classname="test" file="/home/ci/node-test/a.test.js"/>
	<!-- tests 4 -->
	<!-- suites 2 -->
	<!-- pass 2 -->
	<!-- fail 2 -->
	<!-- cancelled 0 -->
	<!-- skipped 0 -->
	<!-- todo 0 -->
	<!-- duration_ms 353.690334 -->
</testsuites>
