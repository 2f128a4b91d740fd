string name
float32 low
float32 high
