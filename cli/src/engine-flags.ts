import { setFlagsFromString } from 'node:v8';

// V8 aborts the process if it deoptimises a function during an inlined call to Cedar's WebAssembly.
setFlagsFromString('--no-turbo-inline-js-wasm-calls');
