"""The released import path of the OpenVideoFDB adapter. The code is in `evaluation`."""
