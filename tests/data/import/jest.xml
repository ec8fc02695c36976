<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="7" failures="0" errors="0" time="1.133">
  <testsuite name="undefined" errors="0" failures="0" skipped="0" timestamp="2027-01-02T11:59:50" time="0.73" tests="7">
    <testcase classname=" top" name=" top" time="0.002" file="cart.test.js">
    </testcase>
    <testcase classname="totals rounds" name="totals rounds" time="0.004" file="cart.test.js">
    </testcase>
    <testcase classname="totals sums" name="totals sums" time="0" file="cart.test.js">
    </testcase>
    <testcase classname="totals taxes" name="totals taxes" time="0" file="cart.test.js">
    </testcase>
    <testcase classname="items adds" name="items adds" time="0" file="cart.test.js">
    </testcase>
    <testcase classname="items drops" name="items drops" time="0" file="cart.test.js">
    </testcase>
    <testcase classname=" last" name=" last" time="0" file="cart.test.js">
    </testcase>
  </testsuite>
</testsuites>