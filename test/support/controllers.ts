export * from '../controllers/puppet/settings.ts';
export * from './controllers-lost-wakeup.ts';
export * from './controllers-puppet.ts';
export * from './controllers-target.ts';
export * from './controllers-stalls.ts';
