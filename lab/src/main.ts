// The lab's rooms. The address names one, and a thing in it: #tasks/ch05_gru_backward.

import { html } from "./dom";
import { file } from "./file";
import { gradient } from "./gradient";
import { latent } from "./latent";
import { talk } from "./talk";
import { tasks } from "./tasks";
import { train } from "./train";

interface Room {
  content: Node[];
  open: (thing: string) => void;
}

const ROOMS: [name: string, title: string, make: () => Room][] = [
  ["tasks", "Tasks", tasks],
  ["gradient", "Break a gradient", gradient],
  ["train", "Train", train],
  ["z", "Move z", latent],
  ["talk", "Talk", talk],
  ["file", "One file", file],
];

if (typeof WebAssembly === "object" && typeof Worker === "function") {
  const rooms = ROOMS.map(([name, title, make]) => {
    const { content, open } = make();
    const element = html("div", { id: `room-${name}`, hidden: "" }, ...content);
    return { name, open, element, link: html("a", { href: `#${name}` }, title) };
  });
  const route = () => {
    const [wanted, thing = ""] = location.hash.slice(1).split("/");
    const chosen = rooms.find(({ name }) => name === wanted) ?? rooms[0];
    for (const room of rooms) {
      room.element.hidden = room !== chosen;
      room.link.ariaCurrent = room === chosen ? "page" : null;
    }
    chosen?.open(thing);
  };
  document.querySelector("nav")?.append(...rooms.map(({ link }) => link));
  document.querySelector("main")?.replaceChildren(...rooms.map(({ element }) => element));
  document.body.classList.toggle("embedded", location.search === "?embedded");
  addEventListener("hashchange", route);
  route();
}
