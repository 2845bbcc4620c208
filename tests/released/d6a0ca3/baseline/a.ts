eval('plain words');
eval(input);
eval(
  'q7ZpLx2mVb9RtKc4');
eval(TestV1ToV2Migration);
