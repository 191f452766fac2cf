// The suite imports fs.globSync, which came with Node 22, for a command that these tests do not use.
const fsWithGlob = `
  export * from "node:fs";
  export function globSync() { throw new Error("fs.globSync needs Node 22"); }`;

export function resolve(specifier, context, next) {
  if (specifier !== "fs" || !context.parentURL.includes("/conformance/dist/"))
    return next(specifier, context);
  return { url: `data:text/javascript,${encodeURIComponent(fsWithGlob)}`, shortCircuit: true };
}
