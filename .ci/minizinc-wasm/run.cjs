// Runs MiniZinc's WebAssembly build as a command. It has a file system of its own, so the files that
// the arguments name are copied in, and the FlatZinc is copied out.
const fs = require("fs");
const path = require("path");

const dist = `${process.env.MINIZINC_NPM}/node_modules/minizinc/dist/`;
const args = process.argv.slice(2);

// The package has only a worker, whose first part defines the module as `i`.
function factory() {
  const worker = `${dist}minizinc-worker.js`;
  const source = fs.readFileSync(worker, "utf8");
  const head = source.slice(0, source.indexOf('let s=null;addEventListener("message"'));
  const define = new Function("require", "__dirname", "__filename", `${head}globalThis.factory=i;}();`);
  define(require, dist, worker);
  return globalThis.factory;
}

// Gives a line at a time, so that MiniZinc answers each solution before it waits for the next.
function reader() {
  let isLineOver = false;
  return () => {
    const byte = Buffer.alloc(1);
    if (isLineOver || fs.readSync(0, byte) === 0) {
      isLineOver = false;
      return null;
    }
    isLineOver = byte[0] === 10;
    return byte[0];
  };
}

function copyIn(files, source) {
  if (fs.statSync(source).isDirectory()) {
    fs.readdirSync(source).forEach((name) => copyIn(files, path.join(source, name)));
  } else {
    files.mkdirTree(path.dirname(source));
    files.writeFile(source, fs.readFileSync(source));
  }
}

async function main() {
  const writer = (stream) => (byte) => byte && fs.writeSync(stream, Buffer.from([byte]));
  const { FS: files, callMain } = await factory()({
    locateFile: (name) => dist + name,
    noInitialRun: true,
    noExitRuntime: true,
    preRun: [(module) => module.FS.init(reader(), writer(1), writer(2))],
  });
  files.mkdirTree(process.cwd());
  files.chdir(process.cwd());
  for (const file of args.map((arg) => path.resolve(arg))) {
    if (fs.existsSync(file) && fs.statSync(file).isFile()) {
      // A solver's library lies beside its configuration.
      copyIn(files, file.endsWith(".msc") ? path.dirname(file) : file);
    }
  }
  const status = callMain([...args]);
  for (const file of args.filter((_, at) => ["--fzn", "--ozn"].includes(args[at - 1]))) {
    if (files.analyzePath(file).exists) {
      fs.writeFileSync(file, files.readFile(file));
    }
  }
  process.exit(status);
}

main();
