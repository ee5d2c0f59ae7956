// What Emscripten makes of src/gyre/web/verify.hpp. bundle.mjs resolves both names.

declare module "compiled:glue" {
  // A pointer or a size is a bigint where it crosses into C++, but for `_malloc`'s.
  export interface Instance {
    HEAPU8: Uint8Array;
    FS: {
      analyzePath(path: string): { exists: boolean };
      chdir(path: string): void;
      mkdir(path: string): void;
      writeFile(path: string, contents: Uint8Array): void;
    };
    UTF8ToString(address: number): string;
    _malloc(bytes: number): number;
    _gyre_web_verify(...addressesAndSizes: bigint[]): bigint;
  }

  export default function instantiate(options: {
    instantiateWasm(
      imports: WebAssembly.Imports,
      done: (instance: WebAssembly.Instance) => void,
    ): void;
  }): Promise<Instance>;
}

declare module "compiled:wasm" {
  const gzipped: Uint8Array<ArrayBuffer>;
  export default gzipped;
}
