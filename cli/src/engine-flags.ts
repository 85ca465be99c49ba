import { setFlagsFromString } from 'node:v8';

// V8 aborts the process if it deoptimises a function during an inlined call to Cedar's WebAssembly.
setFlagsFromString('--no-turbo-inline-js-wasm-calls');
// Or compiling one workspace has V8 optimise much of Cedar, which takes a second of CPU at every start.
setFlagsFromString('--wasm-tiering-budget=100000000');
