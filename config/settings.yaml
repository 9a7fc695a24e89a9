# Gets a record of each routing decision, without the payload. Remove the line to turn the feed off.
audit: routing-audit
