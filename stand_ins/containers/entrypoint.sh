#!/bin/sh
# Starts the stand-in for Qdrant, from where the official image starts the real one.
exec python3 /opt/stand-ins/qdrant.py
