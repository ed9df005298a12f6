"""Fits what `edge_agent/understanding/fitted` holds, from the model-written data in this folder."""
