import images from "./images.py";
import imports from "./imports.py";
import notebook from "./notebook.py";
import streams from "./streams.py";
import values from "./values.py";

/** The driver as one script, which makes a package of its files in memory. Each comes after those that it imports. */
export function pythonSource(): string {
  const files = Object.entries({ images, imports, streams, values, notebook }).map(([name, read]) => [name, read()]);
  return `
import sys
sys.modules["_berth"] = type(sys)("_berth")
for name, source in ${JSON.stringify(files)}:
    module = sys.modules["_berth." + name] = type(sys)("_berth." + name)
    module.__package__ = "_berth"
    exec(compile(source, "<berth>", "exec"), vars(module))
`;
}
