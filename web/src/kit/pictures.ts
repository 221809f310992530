/** A picture file as a data address that fits in a box. A photo's place and date are left behind. */
export async function shrunk(
  file: File,
  box: { width: number; height: number },
  format: "jpeg" | "webp",
): Promise<string> {
  const picture = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} is not a picture that this browser can read.`);
  });
  const scale = Math.min(1, box.width / picture.width, box.height / picture.height);
  const [width, height] = [Math.ceil(picture.width * scale), Math.ceil(picture.height * scale)];
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const pen = Object.assign(canvas.getContext("2d")!, { fillStyle: "white", imageSmoothingQuality: "high" });
  if (format === "jpeg") pen.fillRect(0, 0, width, height); // What is transparent would turn black.
  pen.drawImage(picture, 0, 0, width, height);
  return canvas.toDataURL(`image/${format}`, 0.8);
}
