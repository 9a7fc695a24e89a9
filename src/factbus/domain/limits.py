"""The stated limits. Past one, factbus refuses and names it."""

PAYLOAD_BYTES = 16 * 1024 * 1024
INLINE_PAYLOAD_BYTES = 256 * 1024
PAYLOAD_DEPTH = 64
HOPS = 32
CONSUMERS_PER_EVENT = 64
CONSUMERS = 100
ROUTES = 1000
RULES = 100  # on a bus, in the two regions with the lowest quota
ATTEMPTS = 25
CALL_SECONDS = 300
RETENTION_DAYS = 3650
RESULT_BYTES = 16 * 1024
