"""The workflow's steps. Each function is one job: it reads its inputs and writes its outputs.

A job's hash covers only its function and what that uses, so editing one reruns no other.
"""
