import http, { type IncomingMessage, type RequestListener } from 'node:http';
import https from 'node:https';
import { json } from 'node:stream/consumers';
import type { Controller } from './controller.ts';
import { renderMetrics, reviewCaller } from './metrics.ts';
import { settings, state } from './process.ts';
import { HTTP_PORT, SECURE_PORT } from './settings.ts';

type Reply = [code: number, body: string];

function listener(route: (request: IncomingMessage) => Promise<Reply>): RequestListener {
  return (request, response) => {
    void route(request)
      .catch((error: Error): Reply => [500, error.message])
      .then(([code, body]) => response.writeHead(code, { 'content-type': 'text/plain' }).end(body));
  };
}

function noteScraper(who: string): void {
  if (!state.scrapers.includes(who)) state.scrapers.push(who);
}

function dump(controllers: Controller[]): string {
  const keys = controllers.flatMap((controller) => [...controller.running.keys()]);
  return ['puppet workers', ...keys.map((key) => `blocked in reconcile of ${key}`)].join('\n');
}

export function serve(controllers: Controller[]): void {
  async function plain(request: IncomingMessage): Promise<Reply> {
    switch (request.url) {
      case '/readyz':
        return [settings.lease?.gatesReadiness && !state.leading && !settings.abandonLease ? 503 : 200, ''];
      case '/metrics':
        noteScraper(request.headers.authorization ? 'http with a token' : 'http');
        return [200, renderMetrics(controllers)];
      case '/dump':
        return [200, dump(controllers)];
      case '/state':
        return [200, JSON.stringify(state)];
      case '/faults':
        Object.assign(settings, await json(request));
        for (const controller of controllers) controller.drain();
        return [200, '{}'];
      default:
        return [404, ''];
    }
  }

  async function secure(request: IncomingMessage): Promise<Reply> {
    const { user, code } = await reviewCaller(request.headers.authorization);
    noteScraper(`https ${user}`);
    return [code, code === 200 ? renderMetrics(controllers) : ''];
  }

  http.createServer(listener(plain)).listen(HTTP_PORT);
  if (settings.tls) https.createServer(settings.tls, listener(secure)).listen(SECURE_PORT);
}
