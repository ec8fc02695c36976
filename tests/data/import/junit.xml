<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="JUnit Jupiter" tests="6" skipped="0" failures="0" errors="0" time="0.764" hostname="ci" timestamp="2027-01-02T12:01:48">
<testcase name="adds()" classname="CartTest" time="0.001">
<system-out><![CDATA[
unique-id: [engine:junit-jupiter]/[class:CartTest]/[method:adds()]
display-name: JUnit Jupiter > CartTest > adds()
]]></system-out>
</testcase>
<testcase name="drops()" classname="CartTest" time="0">
<system-out><![CDATA[
unique-id: [engine:junit-jupiter]/[class:CartTest]/[method:drops()]
display-name: JUnit Jupiter > CartTest > drops()
]]></system-out>
</testcase>
<testcase name="rounds(int)[1]" classname="CartTest" time="0.198">
<system-out><![CDATA[
unique-id: [engine:junit-jupiter]/[class:CartTest]/[test-template:rounds(int)]/[test-template-invocation:#1]
display-name: JUnit Jupiter > CartTest > rounds(int) > [1] 1
]]></system-out>
</testcase>
<testcase name="rounds(int)[3]" classname="CartTest" time="0">
<system-out><![CDATA[
unique-id: [engine:junit-jupiter]/[class:CartTest]/[test-template:rounds(int)]/[test-template-invocation:#3]
display-name: JUnit Jupiter > CartTest > rounds(int) > [3] 3
]]></system-out>
</testcase>
<testcase name="rounds(int)[2]" classname="CartTest" time="0.013">
<system-out><![CDATA[
unique-id: [engine:junit-jupiter]/[class:CartTest]/[test-template:rounds(int)]/[test-template-invocation:#2]
display-name: JUnit Jupiter > CartTest > rounds(int) > [2] 2
]]></system-out>
</testcase>
<testcase name="sums()" classname="CartTest" time="0.017">
<system-out><![CDATA[
unique-id: [engine:junit-jupiter]/[class:CartTest]/[method:sums()]
display-name: JUnit Jupiter > CartTest > sums()
]]></system-out>
</testcase>
<system-out><![CDATA[
unique-id: [engine:junit-jupiter]
display-name: JUnit Jupiter
]]></system-out>
</testsuite>
