// Proves the 1,024th Fibonacci number modulo 2^31 - 1 from C, and verifies it.
//
//   cc prove.c $(pkg-config --cflags --libs gyre)

#include <inttypes.h>
#include <stdio.h>

#include "gyre/gyre.h"

enum { kRows = 1024, kModulus = 0x7fffffff };

static const char kAir[] =
    "{\"gyre_air\": 1, \"secret\": false, \"tables\": [{"
    "  \"name\": \"steps\", \"rows\": 1024, \"columns\": [\"a\", \"b\"], \"public\": [\"result\"],"
    "  \"constraints\": [\"first * a\", \"first * (b - 1)\", \"(1 - last) * (next(a) - b)\","
    "                    \"(1 - last) * (next(b) - a - b)\", \"last * (b - result)\"]}]}";

int main(void) {
  uint32_t rows[kRows][2] = {{0, 1}};
  for (size_t i = 1; i < kRows; ++i) {
    rows[i][0] = rows[i - 1][1];
    rows[i][1] = (rows[i - 1][0] + rows[i - 1][1]) % kModulus;
  }
  const gyre_trace_view view = {.struct_size = sizeof view,
                                .data = rows[0],
                                .n_rows = kRows,
                                .n_columns = 2,
                                .layout = GYRE_ROW_MAJOR};

  gyre_device* device = NULL;
  gyre_air* air = NULL;
  gyre_traces* traces = NULL;
  gyre_prover* prover = NULL;
  gyre_proof* proof = NULL;
  gyre_report* report = NULL;
  gyre_bytes bytes = {0};
  gyre_statement* statement = NULL;

  // GYRE_OK is zero, so the first failure ends the chain.
  const int failed =
      gyre_require_abi(GYRE_ABI_MAJOR, GYRE_ABI_MINOR) || gyre_device_open("auto", NULL, &device) ||
      gyre_air_parse(kAir, NULL, &air) || gyre_traces_new(&traces) ||
      gyre_traces_set_table(traces, "steps", &view) ||
      gyre_traces_set_public_value(traces, "result", rows[kRows - 1][1]) ||
      gyre_prover_new(device, air, &prover) || gyre_prove(prover, traces, NULL, &proof, &report) ||
      gyre_proof_bytes(proof, &bytes) || gyre_verify(air, bytes.data, bytes.size, NULL, &statement);
  if (failed) {
    fputs(gyre_last_error()->message, stderr);
    fputc('\n', stderr);
  } else {
    printf("%zu bytes, proved on %s\n", bytes.size, report->device);
    printf("accepted: result = %" PRIu32 "\n", statement->public_values[0].value);
  }

  gyre_statement_free(statement);
  gyre_bytes_free(&bytes);
  gyre_report_free(report);
  gyre_proof_free(proof);
  gyre_prover_free(prover);
  gyre_traces_free(traces);
  gyre_air_free(air);
  gyre_device_free(device);
  return failed;
}
