<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="7" failures="0" errors="0" time="0.017046293">
    <testsuite name="cart.test.js" timestamp="2027-01-02T11:59:53.245Z" hostname="ci" tests="7" failures="0" errors="0" skipped="0" time="0.017046293">
        <testcase classname="cart.test.js" name="top" time="0.000646831">
        </testcase>
        <testcase classname="cart.test.js" name="totals &gt; sums" time="0.000352489">
        </testcase>
        <testcase classname="cart.test.js" name="totals &gt; rounds" time="0.00053955">
        </testcase>
        <testcase classname="cart.test.js" name="totals &gt; taxes" time="0.004007805">
        </testcase>
        <testcase classname="cart.test.js" name="last" time="0.008009661">
        </testcase>
        <testcase classname="cart.test.js" name="items &gt; adds" time="0.000444547">
        </testcase>
        <testcase classname="cart.test.js" name="items &gt; drops" time="0.00050623">
        </testcase>
    </testsuite>
</testsuites>
