incidents:
  debounce: 2s
  max_wait: 10s
