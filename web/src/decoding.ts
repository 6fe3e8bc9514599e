// The worker behind `Decoder`. The browser decodes elsewhere in any case, but just asking it to takes as long as an upload.

import { bitmapOf, type ImageFile } from "./bitmap";

onmessage = ({ data: [ticket, file] }: MessageEvent<[number, ImageFile]>) => {
  bitmapOf(file).then(
    (bitmap) => postMessage([ticket, bitmap], { transfer: [bitmap] }),
    () => postMessage([ticket, null]),
  );
};
