"""The program that runs commands and moves files inside a job's sandbox.

It is started for every job, so it imports only the standard library.
"""
