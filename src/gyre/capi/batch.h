#pragma once

// `gyre batch` for a program that has jobs of its own, as gyre-cairo does. Gyre reads the lines,
// keeps outputs off inputs, starts a worker process for each device, retries, and writes the
// outputs and their receipts. The program says what a line means, and proves it.

#include "gyre/capi/device.h"

GYRE_BEGIN_C

// Where a callback leaves its answer. It lasts as long as the call.
typedef struct gyre_answer gyre_answer;

// The call has failed. After GYRE_DEVICE_FAILED or GYRE_INTERNAL, the worker's process is replaced.
gyre_status gyre_answer_fail(gyre_answer* answer, gyre_status status, const char* message);
// From `read`, before it opens a file. It fails, and the call with it, for a file that a fleet's
// worker may not touch.
gyre_status gyre_answer_admit(gyre_answer* answer, const char* path);
// From `read`. The first output is the proof.
gyre_status gyre_answer_add_input(gyre_answer* answer, const char* path);
gyre_status gyre_answer_add_output(gyre_answer* answer, const char* path);
// From `read`: whatever decides the outputs besides the contents of the inputs. From `open`: a
// description of the device. From `prove`: a JSON object, whose members join the job's result. From
// `add_defaults`: the line.
gyre_status gyre_answer_set_text(gyre_answer* answer, const char* text);
// From `open` and `prove`: a line for the user.
gyre_status gyre_answer_add_note(gyre_answer* answer, const char* note);
// From `prove`, once for each output in turn.
gyre_status gyre_answer_add_contents(gyre_answer* answer, const void* data, size_t size);
// From `prove`. A failure, a timeout or a crash names the latest stage. It fails once the job is
// cancelled.
gyre_status gyre_answer_begin_stage(gyre_answer* answer, const char* stage);

// `line` is a JSON object, and `folder` is what its paths are relative to. Its "id" is Gyre's.
typedef struct gyre_job_kind {
  size_t struct_size;
  void* context;
  // Names a job's files. Any thread of any of the batch's processes may call it.
  void (*read)(void* context, const char* line, const char* folder, gyre_answer* answer);
  // Called once in a worker's process. The worker should use at most `n_threads` cores.
  void (*open)(void* context, const char* choice, const gyre_device_options* options,
               uint32_t n_threads, gyre_answer* answer);
  // Called on several threads at once: beside a GPU, on one for each of the worker's cores.
  void (*prove)(void* context, const char* line, const char* folder, gyre_answer* answer);
  // Files that the program's flags name for all jobs.
  const char* const* common_inputs;
  size_t n_common_inputs;
  // These two are for a queue. Its workers take the jobs of the program of this name.
  const char* program;
  // Gives a line that means the same to a worker that was not given this program's flags.
  void (*add_defaults)(void* context, const char* line, const char* folder, gyre_answer* answer);
  uint32_t most_at_once;  // Jobs that a worker may hold. Zero sets no limit.
  // For a program whose own code uses the GPU too. CUDA_VISIBLE_DEVICES then shows a worker's
  // process its own GPUs alone, or none on the CPU, and `open` always has a budget: by default the
  // worker's share of their free memory.
  bool has_own_gpu_code;
} gyre_job_kind;

typedef struct gyre_batch_options {
  size_t struct_size;
  const char* jobs;                   // A file, or "-" for standard input.
  const char* report;                 // May be null.
  const char* choice;                 // As for `--device`.
  const gyre_device_options* device;  // May be null.
  uint32_t n_workers;                 // Zero gives each GPU one.
  uint32_t timeout_seconds;           // Zero sets no limit.
  // The arguments that make this program call gyre_serve_batch, its name first. The number of the
  // socket follows them.
  const char* const* worker_command;
  size_t n_worker_words;
  void* context;
  // A line of JSON for each job, in the jobs' order. Returning false ends the batch.
  bool (*on_result)(void* context, const char* line);
  // A line for the user, from any thread.
  void (*log)(void* context, const char* message);
  // May be null. With the URL of a NATS server, that server's workers prove the jobs.
  const char* queue;
  bool cancels;  // Takes the jobs off that queue instead.
} gyre_batch_options;

// GYRE_OK means that every job has its proof. Otherwise the status is that of the gravest failure.
gyre_status gyre_run_batch(const gyre_job_kind* kind, const gyre_batch_options* options);

// `gyre worker`, for `options->queue`. It reads neither `jobs`, `report` nor `on_result`, and its
// log's lines are JSON. It takes over SIGTERM, after which it ends its jobs and returns. With no
// roots it has the working directory, and `metrics` may be null.
gyre_status gyre_run_worker(const gyre_job_kind* kind, const gyre_batch_options* options,
                            const char* const* roots, size_t n_roots, const char* metrics);

// A worker process's side. It returns when the batch is done with it.
gyre_status gyre_serve_batch(const gyre_job_kind* kind, int socket);

GYRE_END_C
