// Source imports its neighbours as `.js`, the name they have once built.
module.exports = (path, options) => {
  const ours = path.startsWith('.') && !options.basedir.includes('node_modules');
  return options.defaultResolver(ours ? path.replace(/\.js$/, '') : path, options);
};
