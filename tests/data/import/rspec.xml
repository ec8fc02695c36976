<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="rspec" tests="4" skipped="0" failures="0" errors="0" time="0.001026" timestamp="2027-01-02T11:59:49+00:00" hostname="ci">
<properties>
<property name="seed" value="5"/>
</properties>
<testcase classname="spec.cart_spec" name="Cart starts empty" file="./spec/cart_spec.rb" time="0.000099"></testcase>
<testcase classname="spec.cart_spec" name="Cart has an owner" file="./spec/cart_spec.rb" time="0.000033"></testcase>
<testcase classname="spec.cart_spec" name="Cart totals rounds" file="./spec/cart_spec.rb" time="0.000030"></testcase>
<testcase classname="spec.cart_spec" name="Cart totals sums" file="./spec/cart_spec.rb" time="0.000027"></testcase>
</testsuite>
