// worker.mjs with all that it imports, which bundle.mjs puts in.
declare const WORKER_SOURCE: string;
