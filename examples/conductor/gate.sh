#!/bin/sh
# Stands in for a test run. The event is on stdin, and `factbus emit` inherits its correlation and cause.
verdict=gate_pass
grep -q '"broken":true' && verdict=gate_fail
factbus emit "governance.$verdict" --source conductor --id "$FACTBUS_DELIVERY_KEY" --payload '{"gate": "tests"}'
