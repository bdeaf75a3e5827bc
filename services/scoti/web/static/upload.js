// Sends dropped files and folders a few at a time, each detached label with its data file.

const BATCH_FILES = 8;
const BATCH_BYTES = 32 * 2 ** 20;
const LABEL = /\.(lbl|lblx|xml)$/i;

const form = document.querySelector("#drop");
const progress = document.querySelector("#progress");
const [results, skipped] = ["#results", "#skipped"].map((id) => document.querySelector(id));
const bytes = { sent: 0, total: 0 };
let queue = Promise.resolve();
let waiting = 0;

const sizeOf = (files) => files.reduce((sum, file) => sum + file.size, 0);
const stemOf = (file) => file.name.toLowerCase().replace(LABEL, "").replace(/\.[^.]*$/, "");

// Gives the files of each folder as one list, since a label lies beside its data file.
async function* foldersOf(entries) {
  const shown = entries.filter((entry) => !entry.name.startsWith("."));
  const files = shown.filter((entry) => entry.isFile);
  yield await Promise.all(files.map((entry) => new Promise(entry.file.bind(entry))));
  for (const folder of shown.filter((entry) => entry.isDirectory)) {
    const [reader, inside] = [folder.createReader(), []];
    // A reader gives a hundred entries at a time.
    for (let some; (some = await new Promise(reader.readEntries.bind(reader))).length; ) {
      inside.push(...some);
    }
    yield* foldersOf(inside);
  }
}

async function productsOf(files) {
  const data = files.filter((file) => !LABEL.test(file.name));
  const products = Map.groupBy(data, stemOf);
  for (const label of files.filter((file) => LABEL.test(file.name))) {
    let stem = stemOf(label);
    if (!products.has(stem)) {
      // A label's name need not be its data file's, but its text holds that name.
      const text = (await label.slice(0, 2 ** 20).text()).toLowerCase();
      stem = stemOf(data.find((file) => text.includes(file.name.toLowerCase())) ?? label);
    }
    products.set(stem, [...(products.get(stem) ?? []), label]);
  }
  return products.values();
}

async function* batchesOf(files) {
  let batch = [];
  for (const product of await productsOf(files)) {
    if (batch.length && (batch.length >= BATCH_FILES || sizeOf([...batch, ...product]) > BATCH_BYTES)) {
      yield batch;
      batch = [];
    }
    batch.push(...product);
  }
  if (batch.length) yield batch;
}

function post(batch) {
  const body = new FormData();
  for (const file of batch) body.append("files", file, file.name);
  const request = new XMLHttpRequest();
  request.open("POST", form.action);
  request.responseType = "document";
  request.setRequestHeader("X-CSRF-Token", form.elements.csrf_token.value);
  // Half of a batch's share of the bar is for sending it, and half for captioning it.
  request.upload.onprogress = ({ loaded, total }) => report((sizeOf(batch) * loaded) / total / 2);
  return new Promise((resolve) => {
    request.onloadend = () => resolve(request.response);
    request.send(body);
  });
}

function refuse(files, cause) {
  for (const file of files) {
    const item = Object.assign(document.createElement("li"), { className: "notice bad" });
    item.textContent = `${file.name}: ${cause}`;
    skipped.append(item);
  }
}

async function send(batch) {
  const page = await post(batch);
  if (page?.querySelector("#results")) {
    results.append(...page.querySelector("#results").children);
    skipped.append(...page.querySelector("#skipped").children);
  } else {
    const cause = page?.querySelector("[role=alert] p")?.textContent;
    refuse(batch, cause ?? "the upload broke off. Drop it again.");
  }
  bytes.sent += sizeOf(batch);
  report();
}

function report(underWay = 0) {
  const known = results.querySelectorAll(".known").length;
  progress.hidden = false;
  progress.firstChild.value = waiting ? (bytes.sent + underWay) / (bytes.total || 1) : 1;
  progress.lastChild.textContent =
    `${waiting ? "Uploading and captioning…" : "Done."} ${results.children.length - known} added, ` +
    `${known} already there, ${skipped.children.length} skipped.`;
}

function upload(folders) {
  const fits = (file) => file.size <= form.dataset.maxBytes;
  refuse(folders.flat().filter((file) => !fits(file)), "it is past the limit on a file's size.");
  bytes.total += sizeOf(folders.flat().filter(fits));
  waiting += 1;
  report();
  queue = queue.then(async () => {
    for (const files of folders) {
      try {
        for await (const batch of batchesOf(files.filter(fits))) await send(batch);
      } catch (error) {
        refuse(files.slice(0, 1), `its folder could not be read to the end. ${error.message}`);
      }
    }
    waiting -= 1;
    report();
  });
}

form.addEventListener("change", ({ target }) => {
  const shown = [...target.files].filter((file) => !file.name.startsWith("."));
  const folderOf = (file) => file.webkitRelativePath.replace(/[^/]*$/, "");
  upload([...Map.groupBy(shown, folderOf).values()]);
  target.value = "";
});

document.addEventListener("dragover", (event) => {
  event.preventDefault();
  form.classList.add("over");
});
document.addEventListener("dragleave", () => form.classList.remove("over"));
document.addEventListener("drop", async (event) => {
  event.preventDefault();
  form.classList.remove("over");
  const { items, files } = event.dataTransfer;
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  // What is dragged from another program can be a file that lies in no folder.
  try {
    upload(entries.length ? await Array.fromAsync(foldersOf(entries)) : [[...files]]);
  } catch (error) {
    refuse(entries, `nothing was sent, since a file could not be read. ${error.message}`);
  }
});

window.addEventListener("beforeunload", (event) => waiting && event.preventDefault());
