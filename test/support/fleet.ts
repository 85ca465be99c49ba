import { Fleet } from '#libs/testkit';
import { SHOP_TOKEN, shopFiles } from './shop.js';

/** A fleet with the shop applied, its secret set, and a key for `support`. */
export async function shopFleet(vendorUrl: string, env) {
  const fleet = await Fleet.start(env);
  expect((await fleet.admin('PUT', '', { files: shopFiles(vendorUrl) })).status).toBe(200);
  expect((await fleet.admin('PUT', '/secrets/SHOP_TOKEN', { value: SHOP_TOKEN })).status).toBe(204);
  return { fleet, key: (await fleet.createKey('support')).key };
}

/** Makes the vendor keep its answers back until `release` is called. */
export function holdAnswers(vendor) {
  const answer = vendor.respond;
  const held = [];
  vendor.respond = (request, response) => held.push(() => answer(request, response));
  return function release() {
    vendor.respond = answer;
    for (const send of held) send();
  };
}

export const ORDER = { path: { id: 'o1' } };
export const refund = (amount = 100, note = undefined) => ({ body: { amount, note } });
