// Run the one-file VHRED.

import { course } from "./course";
import { button, guarded, html, outputArea, paragraph, row } from "./dom";
import { Editor } from "./editor";
import { call } from "./python";
import { download } from "./store";

export function file() {
  const [output, printed] = [outputArea(), html("pre", { role: "log" })];
  const run = guarded(output, async () => {
    printed.replaceChildren();
    output.replaceChildren(paragraph("Running…"));
    const onPrint = (line: string) => printed.append(`${line}\n`);
    const fault = await call<string>("script.run", [editor.text], { onPrint });
    output.replaceChildren(fault ? html("pre", { class: "failed" }, fault) : paragraph("Done."));
  });
  const editor: Editor = new Editor(run);
  const content = [
    paragraph(
      "All of VHRED in one file. It checks its gradients, trains and talks. A browser is slower than your own Python, so the last line asks for a short training, of about a minute.",
    ),
    editor.element,
    row(
      button("Run", run, "main"),
      button("Download", () => download("vhred.py", editor.text)),
      editor.reset,
    ),
    printed,
    output,
  ];
  return { content, open: () => editor.open("vhred.py", course.oneFile) };
}
