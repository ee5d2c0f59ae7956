#pragma once

// cli/ is the program `gyre`: flags, printing and exit codes around the C++ interface and jobs/.
// commands/ has the commands, terminal/ what they print with, and bench/ the built-in workloads.
//
// A command is a row of the table below, and a function in this folder that declares its flags and
// binds them to the function that carries it out.

#include "gyre/cli/arguments.hpp"

namespace gyre::cli {

void declare_prove(Flags& flags);
void declare_verify(Flags& flags);
void declare_key(Flags& flags);
void declare_check(Flags& flags);
void declare_trace(Flags& flags);
void declare_plan(Flags& flags);
void declare_inspect(Flags& flags);
void declare_export(Flags& flags);
void declare_batch(Flags& flags);
void declare_worker(Flags& flags);
void declare_devices(Flags& flags);
void declare_bench(Flags& flags);
void declare_batch_worker(Flags& flags);
void declare_compile_postponed(Flags& flags);

inline constexpr bool kTogether = true;

// In the order of --help.
inline constexpr Command kCommands[] = {
    {"prove", declare_prove, "Prove, verify the result, then write it",
     "air.json traces -o run.proof", kTogether},
    {"verify", declare_verify, "Verify a proof and print what it proves",
     "air.json run.proof --public public.json"},
    {"key", declare_key, "Make a key that pins the AIR, settings, heights and fixed columns",
     "air.json traces -o run.key", kTogether},
    {"check", declare_check, "Say which constraints and lookups fail, without proving",
     "air.json traces"},
    {"trace", declare_trace, "Write the whole traces, with all that Gyre computes",
     "air.json traces -o whole"},
    {"plan", declare_plan, "Predict a proof's memory and time, without proving",
     "air.json traces --memory 6GiB"},
    {"inspect", declare_inspect, "Show what a proof claims or a key pins, without verifying",
     "run.proof"},
    {"export", declare_export, "Print a proof in Stwo's or OpenVM's encoding",
     "run.proof > run.json"},
    {"batch", declare_batch, "Prove many jobs over all devices", "jobs.jsonl > results.jsonl",
     kTogether},
    {"worker", declare_worker, "Prove jobs from a queue, until SIGTERM",
     "--queue nats://queue:4222 --root /data"},
    {"devices", declare_devices, "Show the devices and the links between them", "--measure"},
    {"bench", declare_bench, "Time a built-in workload", "fibonacci --log-rows 20", kTogether},
    {"batch-worker", declare_batch_worker},
    {"compile-postponed", declare_compile_postponed},
};

}  // namespace gyre::cli
