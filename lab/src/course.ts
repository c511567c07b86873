// What the page can show before Python has started. publishing/lab.py writes it.

interface Course {
  tasks: Record<string, string>; // each file, as it is handed out
  chapters: Record<string, [page: string, title: string]>;
  layers: Record<string, { forward: string; backward: string }>;
  oneFile: string;
  sizes: Record<string, number>;
}

export const release = `?v=${document.body.dataset.version}`;
export const course: Course = await (await fetch(`course.json${release}`)).json();
