string signal      # as in a file: prox_0, max(light) or steps_in_state
string comparator  # <, >, ==, <= or >=
float32 value
