#!/usr/bin/env python3
"""
---
name: csv_summary
description: Summarise each column of a CSV table, with the range and mean of numbers
tags: [csv, data]
args:
  file:
    type: string
    description: A CSV file with a header row
    required: true
---
"""

import argparse
import csv
import statistics

parser = argparse.ArgumentParser()
parser.add_argument("--file", required=True)
with open(parser.parse_args().file, encoding="utf-8-sig", newline="") as file:
    reader = csv.DictReader(file)
    rows = list(reader)
    columns = reader.fieldnames or []

print(f"{len(rows)} rows")
for column in columns:
    values = [row[column] for row in rows if row[column]]
    try:
        numbers = [float(value) for value in values]
        print(f"{column}: {min(numbers):g} to {max(numbers):g}, mean {statistics.mean(numbers):g}")
    except ValueError:
        print(f"{column}: {len(set(values))} distinct values")
