// Node.js takes seconds to find and load some 3,600 modules one by one, so the command runs from a bundle of what tsc built.
import { defineConfig } from 'vite';

// Each reads a binary from its own folder.
const WITH_BINARIES = ['better-sqlite3', '@cedar-policy/cedar-wasm', 'msgpackr-extract'];
// Nest names these for a transport that is not used. A development tool happens to install them.
const NEVER_LOADED = ['@grpc/grpc-js', '@grpc/proto-loader'];

export default defineConfig({
  publicDir: false,
  ssr: { noExternal: true, external: [...WITH_BINARIES, ...NEVER_LOADED] },
  build: {
    ssr: true,
    target: 'node20',
    outDir: 'dist/bundle',
    // A gateway that is running from this checkout may still want the last build's files. Packing clears them.
    emptyOutDir: false,
    license: { fileName: 'licenses.md' },
    rolldownOptions: {
      // The command, and each file that it starts a thread from.
      input: [
        'dist/cli/src/main.js',
        'dist/cli/src/up/service-worker.js',
        'dist/libs/admin/src/compile-worker.js',
        'dist/libs/casework/src/module-thread.js',
      ],
      output: {
        // Beside the entries, which they find by their own address.
        chunkFileNames: '[name]-[hash].js',
        // Nest needs reflect-metadata to have run, and says so only by the order of its imports.
        strictExecutionOrder: true,
        // V8 keeps each source in memory, and at twice the size if one character is not Latin-1.
        comments: false,
        // Names and lines stay, for the sake of stack traces.
        minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
      },
    },
  },
});
