/** The files of a drop. Those inside a folder are named by their path, which tells a SillyTavern folder's layout. */
export async function droppedFiles(drop: DataTransfer): Promise<File[]> {
  // A drop can be read only until its handler first waits.
  const items = [...drop.items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const found = items.map(({ entry, file }) => entry?.isDirectory ? filesAt(entry) : file ? [file] : []);
  return (await Promise.all(found)).flat();
}

async function filesAt(entry: FileSystemEntry): Promise<File[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) =>
      (entry as FileSystemFileEntry).file(resolve, reject)
    );
    return [new File([file], entry.fullPath.slice(1))];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: File[] = [];
  while (true) {
    const some = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject)
    );
    if (!some.length) return files;
    files.push(...(await Promise.all(some.map(filesAt))).flat());
  }
}
