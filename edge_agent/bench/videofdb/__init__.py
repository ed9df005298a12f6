"""The released import path of the OpenVideoFDB adapter."""
