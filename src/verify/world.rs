//! A class hierarchy without a VM: the JDK's image, and some classes beside it. For tests and fuzzing.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::classfile::{ClassFile, ParseOptions, descriptor, mutf8};
use crate::classpath::BootClassPath;
use crate::verify::{Hierarchy, VerifyError, verify_class};

pub struct Loaded {
    file: ClassFile,
    superclass: Option<Rc<Loaded>>,
}

pub struct World {
    pub class_path: BootClassPath,
    loaded: RefCell<HashMap<Vec<u8>, Rc<Loaded>>>,
}

impl World {
    pub fn new(class_path: BootClassPath) -> Self {
        World { class_path, loaded: RefCell::default() }
    }

    /// Makes a class available to others. Errors here and below are the names of missing classes.
    pub fn define(&self, file: ClassFile) -> Result<Rc<Loaded>, String> {
        let class = self.derive(file)?;
        self.loaded.borrow_mut().insert(class.file.name().to_vec(), class.clone());
        Ok(class)
    }

    pub fn verify(&self, file: &ClassFile, is_hidden: bool) -> Result<(), VerifyError<String>> {
        verify_class(file, &mut self.view(file, is_hidden).map_err(VerifyError::Load)?)
    }

    pub fn view(&self, file: &ClassFile, is_hidden: bool) -> Result<impl Hierarchy<Error = String>, String> {
        // If the class is one that others can load, its subclasses must lead to the current class and not to a copy.
        let known = self.load(file.name()).ok().filter(|known| !is_hidden && known.file.bytes() == file.bytes());
        let current = known.map_or_else(|| self.derive(file.clone()), Ok)?;
        let mut view = View { world: self, classes: Vec::new(), is_hidden };
        view.number(current);
        Ok(view)
    }

    fn derive(&self, file: ClassFile) -> Result<Rc<Loaded>, String> {
        let superclass = file.super_name().map(|name| self.load(name)).transpose()?;
        Ok(Rc::new(Loaded { file, superclass }))
    }

    fn load(&self, name: &[u8]) -> Result<Rc<Loaded>, String> {
        if let Some(class) = self.loaded.borrow().get(name) {
            return Ok(class.clone());
        }
        let options = ParseOptions { trusted: true, newest_major: u16::MAX, preview: true, name: None };
        let file =
            self.class_path.find(name).ok().flatten().and_then(|(bytes, _)| ClassFile::parse(bytes, options).ok());
        self.define(file.ok_or_else(|| mutf8::to_string(name))?)
    }
}

/// The world as one class sees it. A class is its position in `classes`, and the current one comes first.
struct View<'a> {
    world: &'a World,
    /// Each with the position of its superclass.
    classes: Vec<(Rc<Loaded>, Option<usize>)>,
    is_hidden: bool,
}

impl View<'_> {
    fn number(&mut self, class: Rc<Loaded>) -> usize {
        self.classes.iter().position(|(known, _)| Rc::ptr_eq(known, &class)).unwrap_or_else(|| {
            let position = self.classes.len();
            self.classes.push((class.clone(), None));
            self.classes[position].1 = class.superclass.clone().map(|superclass| self.number(superclass));
            position
        })
    }
}

impl Hierarchy for View<'_> {
    type Class = usize;
    type Error = String;

    fn current(&self) -> usize {
        0
    }

    fn is_hidden(&self) -> bool {
        self.is_hidden
    }

    fn load(&mut self, name: &[u8]) -> Result<usize, String> {
        Ok(self.number(self.world.load(name)?))
    }

    fn class_file(&self, class: usize) -> &ClassFile {
        &self.classes[class].0.file
    }

    fn superclass(&self, class: usize) -> Option<usize> {
        self.classes[class].1
    }

    fn is_in_current_package(&self, class: usize) -> bool {
        descriptor::package_name(self.class_file(class).name()) == descriptor::package_name(self.class_file(0).name())
    }
}
