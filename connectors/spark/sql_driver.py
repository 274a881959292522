"""Usage: sql_driver.py OUTPUT SQL... Runs the statements, and writes the rows of each to OUTPUT as JSON."""

import json
import sys

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
results = [[" ".join(map(str, row)) for row in spark.sql(statement).collect()] for statement in sys.argv[2:]]
with open(sys.argv[1], "w") as output:
    json.dump(results, output)
spark.stop()
