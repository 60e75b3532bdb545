rule_files: [../recording.yml]
evaluation_interval: 1m
tests:
  - name: write amplification, with no ratio where nothing was loaded
    interval: 1m
    input_series:
      - series: 'vtm_table_loaded_bytes_total{job="vtm", instance="dw", schema="s", table="t"}'
        values: 0+60x120
      - series: 'vtm_table_rewritten_bytes_total{job="vtm", instance="dw", schema="s", table="t"}'
        values: 0+180x120
      - series: 'vtm_table_loaded_bytes_total{job="vtm", instance="dw", schema="s", table="unloaded"}'
        values: 5x120
      - series: 'vtm_table_rewritten_bytes_total{job="vtm", instance="dw", schema="s", table="unloaded"}'
        values: 0+120x120
      - series: 'vtm_table_loaded_bytes_total{job="vtm", instance="dw", schema="s", table="idle"}'
        values: 5x120
      - series: 'vtm_table_rewritten_bytes_total{job="vtm", instance="dw", schema="s", table="idle"}'
        values: 5x120
      - series: 'vtm_schema_loaded_bytes_total{job="vtm", instance="dw", schema="a"}'
        values: 0+60x120
      - series: 'vtm_schema_rewritten_bytes_total{job="vtm", instance="dw", schema="a"}'
        values: 0+300x120
      - series: 'vtm_schema_loaded_bytes_total{job="vtm", instance="dw", schema="b"}'
        values: 0+180x120
      - series: 'vtm_schema_rewritten_bytes_total{job="vtm", instance="dw", schema="b"}'
        values: 0+180x120
      - series: 'vtm_schema_loaded_bytes_total{job="vtm", instance="eu", schema="a"}'
        values: 0x120
      - series: 'vtm_schema_rewritten_bytes_total{job="vtm", instance="eu", schema="a"}'
        values: 0+60x120
    promql_expr_test:
      - expr: table:vtm_loaded_bytes:rate1h
        eval_time: 2h
        exp_samples:
          - {labels: 'table:vtm_loaded_bytes:rate1h{job="vtm", instance="dw", schema="s", table="t"}', value: 1}
          - {labels: 'table:vtm_loaded_bytes:rate1h{job="vtm", instance="dw", schema="s", table="unloaded"}', value: 0}
          - {labels: 'table:vtm_loaded_bytes:rate1h{job="vtm", instance="dw", schema="s", table="idle"}', value: 0}
      - expr: table:vtm_written_bytes:rate1h
        eval_time: 2h
        exp_samples:
          - {labels: 'table:vtm_written_bytes:rate1h{job="vtm", instance="dw", schema="s", table="t"}', value: 4}
          - {labels: 'table:vtm_written_bytes:rate1h{job="vtm", instance="dw", schema="s", table="unloaded"}', value: 2}
          - {labels: 'table:vtm_written_bytes:rate1h{job="vtm", instance="dw", schema="s", table="idle"}', value: 0}
      - expr: table:vtm_written_per_loaded_bytes:ratio_rate1h
        eval_time: 2h
        exp_samples:
          - {labels: 'table:vtm_written_per_loaded_bytes:ratio_rate1h{job="vtm", instance="dw", schema="s", table="t"}', value: 4}
      - expr: instance:vtm_loaded_bytes:rate1h
        eval_time: 2h
        exp_samples:
          - {labels: 'instance:vtm_loaded_bytes:rate1h{job="vtm", instance="dw"}', value: 4}
          - {labels: 'instance:vtm_loaded_bytes:rate1h{job="vtm", instance="eu"}', value: 0}
      - expr: instance:vtm_written_bytes:rate1h
        eval_time: 2h
        exp_samples:
          - {labels: 'instance:vtm_written_bytes:rate1h{job="vtm", instance="dw"}', value: 12}
          - {labels: 'instance:vtm_written_bytes:rate1h{job="vtm", instance="eu"}', value: 1}
      - expr: instance:vtm_written_per_loaded_bytes:ratio_rate1h
        eval_time: 2h
        exp_samples:
          - {labels: 'instance:vtm_written_per_loaded_bytes:ratio_rate1h{job="vtm", instance="dw"}', value: 3}

  - name: dead rows, with no ratio for an empty table
    interval: 1m
    input_series:
      - series: 'vtm_table_live_rows{job="vtm", instance="dw", schema="s", table="t"}'
        values: 60x120
      - series: 'vtm_table_deleted_rows{job="vtm", instance="dw", schema="s", table="t"}'
        values: 20x120
      - series: 'vtm_table_purgeable_rows{job="vtm", instance="dw", schema="s", table="t"}'
        values: 10x120
      - series: 'vtm_table_live_rows{job="vtm", instance="dw", schema="s", table="emptied"}'
        values: 0x120
      - series: 'vtm_table_deleted_rows{job="vtm", instance="dw", schema="s", table="emptied"}'
        values: 8x120
      - series: 'vtm_table_purgeable_rows{job="vtm", instance="dw", schema="s", table="emptied"}'
        values: 0x120
      - series: 'vtm_table_live_rows{job="vtm", instance="dw", schema="s", table="empty"}'
        values: 0x120
      - series: 'vtm_table_deleted_rows{job="vtm", instance="dw", schema="s", table="empty"}'
        values: 0x120
      - series: 'vtm_table_purgeable_rows{job="vtm", instance="dw", schema="s", table="empty"}'
        values: 0x120
    promql_expr_test:
      - expr: table:vtm_deleted_per_stored_rows:ratio
        eval_time: 2h
        exp_samples:
          - {labels: 'table:vtm_deleted_per_stored_rows:ratio{job="vtm", instance="dw", schema="s", table="t"}', value: 0.25}
          - {labels: 'table:vtm_deleted_per_stored_rows:ratio{job="vtm", instance="dw", schema="s", table="emptied"}', value: 1}
      - expr: table:vtm_purgeable_per_stored_rows:ratio
        eval_time: 2h
        exp_samples:
          - {labels: 'table:vtm_purgeable_per_stored_rows:ratio{job="vtm", instance="dw", schema="s", table="t"}', value: 0.125}
          - {labels: 'table:vtm_purgeable_per_stored_rows:ratio{job="vtm", instance="dw", schema="s", table="emptied"}', value: 0}

  - name: bytes in dead rows
    interval: 1m
    input_series:
      - series: 'vtm_table_dead_bytes{job="vtm", instance="dw", schema="s", table="t"}'
        values: 25x5
      - series: 'vtm_table_used_bytes{job="vtm", instance="dw", schema="s", table="t"}'
        values: 100x5
      - series: 'vtm_table_dead_bytes{job="vtm", instance="dw", schema="s", table="empty"}'
        values: 0x5
      - series: 'vtm_table_used_bytes{job="vtm", instance="dw", schema="s", table="empty"}'
        values: 0x5
      - series: 'vtm_schema_dead_bytes{job="vtm", instance="dw", schema="s"}'
        values: 25x5
      - series: 'vtm_schema_dead_bytes{job="vtm", instance="dw", schema="b"}'
        values: 5x5
    promql_expr_test:
      - expr: table:vtm_dead_per_used_bytes:ratio
        eval_time: 5m
        exp_samples:
          - {labels: 'table:vtm_dead_per_used_bytes:ratio{job="vtm", instance="dw", schema="s", table="t"}', value: 0.25}
      - expr: instance:vtm_dead_bytes:sum
        eval_time: 5m
        exp_samples:
          - {labels: 'instance:vtm_dead_bytes:sum{job="vtm", instance="dw"}', value: 30}
