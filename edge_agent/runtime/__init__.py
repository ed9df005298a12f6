"""Threads, clocks and the model's scheduler: what runs the agent in real time or in video time."""
