// `fetch` cannot say how much of a body it has sent, and XMLHttpRequest can.

/**
 * Like `fetch`. `onProgress` gets the share that has been sent, which is 1 only once all of it has.
 * @param {string} address
 * @param {{method: string, headers: Record<string, string>, body?: XMLHttpRequestBodyInit, signal: AbortSignal}} init
 * @param {(share: number) => void} onProgress
 * @returns {Promise<Response>}
 */
export const fetchWithProgress = (address, { method, headers, body, signal }, onProgress) =>
  new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open(method, address);
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) => total && onProgress(loaded / total);
    request.onloadend = () => {
      if (!request.status) return reject(new TypeError("No reply"));
      const lines = request.getAllResponseHeaders().matchAll(/^(.+?): (.*)$/gm);
      const received = new Headers([...lines].map(([, name, value]) => [name, value]));
      resolve(new Response(request.response || null, { status: request.status, headers: received }));
    };
    signal.addEventListener("abort", () => request.abort());
    request.send(body);
  });
